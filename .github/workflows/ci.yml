name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2 # .ci/run takes its second OpenCL driver from conda-forge
      # The site's address is needed only by its 404 page and its sitemap.
      - id: pages
        if: github.ref == 'refs/heads/main'
        continue-on-error: true # the checks must run even where Pages is not switched on
        uses: actions/configure-pages@v5
      - run: bash .ci/run
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - if: github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v3
        with:
          path: site

  # Needs the repository's Settings > Pages > Source to be "GitHub Actions".
  publish:
    if: github.ref == 'refs/heads/main'
    needs: check
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
