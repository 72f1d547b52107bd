apiVersion: v2
name: metal-teardown
description: Gives back what a deleted cluster held on metal-stack
type: application
version: 0.1.0
appVersion: 0.1.0
