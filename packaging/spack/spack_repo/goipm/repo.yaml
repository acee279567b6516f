repo:
  namespace: goipm
  api: v2.0
