# For kind, minikube or k3d, with the image loaded into the cluster. The aggregator scores stallion's kinds itself.
defaults:
  maxReplicas: 2
  resources:
    requests: {cpu: 100m}

classifiers:
  random-forest: {enabled: false}
  extra-trees: {enabled: false}
  gradient-boosting: {enabled: false}
  adaboost: {enabled: false}
  svm: {enabled: false}
  knn: {enabled: false}
  logistic: {enabled: false}

postgresql:
  size: 5Gi
