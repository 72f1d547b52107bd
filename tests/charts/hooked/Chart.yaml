apiVersion: v2
name: hooked
description: A chart with a delete hook, for the recipe in docs/hooks.md.
version: 1.0.0
