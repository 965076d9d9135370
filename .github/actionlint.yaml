paths:
  .github/workflows/*.yml:
    ignore:
      # GitHub has this key, and actionlint does not know it.
      - unexpected key "cache-mode"
