apiVersion: v2
name: hooked
description: A chart with a delete hook, for the recipe in docs/policies.md.
version: 1.0.0
