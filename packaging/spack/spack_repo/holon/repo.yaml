repo:
  namespace: holon
  api: v2.0
