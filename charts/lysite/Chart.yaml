apiVersion: v2
name: lysite
description: Predicts lysine acetylation, malonylation and succinylation sites
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
