apiVersion: v2
name: roam
description: One roam run, with a learner, actors and env servers
type: application
version: 0.1.0
appVersion: 0.1.0
# For the Job's podFailurePolicy and podReplacementPolicy.
kubeVersion: ">=1.29.0-0"
