apiVersion: 1
providers:
  - {name: lysite, type: file, options: {path: /dashboards}}
