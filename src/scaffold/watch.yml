# The daily watch. Other people's code runs in `probe` and `review`, which can write nothing.
# Only `record` can push, and only `notify` has a secret. Both run driftlog alone.
name: watch

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
  pull_request:
    paths: [servers.json]

permissions: {}

concurrency:
  group: watch-${{ github.ref }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  # The git repository to build driftlog from, and its tag or commit. Empty where this repository is driftlog's own.
  DRIFTLOG_SOURCE: ${{ vars.DRIFTLOG_SOURCE }}
  DRIFTLOG_REV: ${{ vars.DRIFTLOG_REV }}
  # Where a hosted endpoint's operator can reach you. It overrides the watchlist's watch.contact.
  DRIFTLOG_CONTACT: ${{ github.server_url }}/${{ github.repository }}
  # The formats of the repositories that the jobs make, whatever the defaults of the runner's git are.
  GIT_DEFAULT_HASH: sha1
  GIT_DEFAULT_REF_FORMAT: files

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      sha256: ${{ steps.digest.outputs.sha256 }}
      shards: ${{ steps.shards.outputs.shards }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Find driftlog's source
        id: source
        run: |
          if [ -n "$DRIFTLOG_SOURCE" ]; then
            mkdir "$RUNNER_TEMP/source"
            cd "$RUNNER_TEMP/source"
            # A fetch needs the source's own object format, which the length of its ids shows.
            id=$(git ls-remote -- "$DRIFTLOG_SOURCE" | sed -n '1s/\t.*//p')
            if [ "${#id}" = 64 ]; then format=sha256; else format=sha1; fi
            git init --quiet --object-format="$format"
            git fetch --quiet --depth 1 -- "$DRIFTLOG_SOURCE" "${DRIFTLOG_REV:-HEAD}"
            git checkout --quiet FETCH_HEAD
          fi
          if ! grep -qsx 'name = "driftlog"' Cargo.toml; then
            echo "::error::Set the repository variable DRIFTLOG_SOURCE to the git URL of driftlog's source."
            exit 2
          fi
          echo "folder=$PWD" >>"$GITHUB_OUTPUT"
          echo "key=$(git ls-tree HEAD src Cargo.toml Cargo.lock | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        id: cache
        with:
          path: ${{ runner.temp }}/bin
          key: driftlog-ubuntu-24.04-${{ steps.source.outputs.key }}
      - name: Build
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: ${{ steps.source.outputs.folder }}
        run: |
          source scripts/setup
          need_rust
          cargo build --release --locked
          install -D target/release/driftlog "$RUNNER_TEMP/bin/driftlog"
      # Any job can replace an artifact, but none can replace another job's output.
      - name: Note the binary's digest
        id: digest
        run: echo "sha256=$(sha256sum <"$RUNNER_TEMP/bin/driftlog" | cut -c -64)" >>"$GITHUB_OUTPUT"
      - name: Divide the watchlist into shards
        id: shards
        run: |
          # A watchlist that does not load is reported by the jobs that need it.
          shards=$("$RUNNER_TEMP/bin/driftlog" probe --list-shards) || shards='[1,2]'
          echo "shards=$shards" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: driftlog
          path: ${{ runner.temp }}/bin/driftlog
          retention-days: 3
          overwrite: true

  probe:
    if: github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
    cache-mode: none
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.build.outputs.shards) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          persist-credentials: false
      - &node
        uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 22
          package-manager-cache: false
      - &tools
        name: Install the sandbox, npm and uv
        id: tools
        run: | # zizmor: ignore[adhoc-packages]
          sudo apt-get update -qq
          sudo apt-get install -qq --yes bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          # npm bundles its dependencies, so its version pins them all.
          npm install --global --ignore-scripts npm@11.21.3
          pipx install uv==0.12.21
          # For packages that need a newer Python. In this folder, they never become the default.
          uv python install --no-bin --install-dir "${XDG_DATA_HOME:-$HOME/.local/share}/driftlog/tools/python" 3.12 3.13 3.14 ||
            echo "::notice::No further Python could be installed. A package that needs one is recorded as runtime_too_old."
      - &download
        uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        with:
          name: driftlog
          path: ${{ runner.temp }}/download
      - &install
        name: Install driftlog, if it is the one that was built
        env:
          SHA256: ${{ needs.build.outputs.sha256 }}
        run: |
          install -D "$RUNNER_TEMP/download/driftlog" "$RUNNER_TEMP/bin/driftlog"
          sha256sum --check --strict <<<"$SHA256  $RUNNER_TEMP/bin/driftlog"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Probe
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: driftlog probe --shard "$SHARD" --out "$RUNNER_TEMP/capture.json"
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: capture-${{ matrix.shard }}
          path: ${{ runner.temp }}/capture.json
          retention-days: 3
          overwrite: true

  record:
    # A lost shard costs only its own servers.
    if: ${{ !cancelled() && needs.build.result == 'success' && github.event_name != 'pull_request' }}
    needs: [build, probe]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # to push the day
    cache-mode: none
    outputs:
      site: ${{ steps.site.outcome }}
      # An earlier attempt's artifact stays, and `publish` may run in a later attempt than this job.
      site-artifact: github-pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: true
      - uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        continue-on-error: true
        with:
          pattern: capture-*
          path: ${{ runner.temp }}/captures
      - *download
      - *install
      - name: Record, approve and push the day
        id: day
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          mkdir -p "$RUNNER_TEMP/captures"
          day=(--from "$RUNNER_TEMP/captures" --commit --fail-on-alarm --format markdown --out "$RUNNER_TEMP/day.md")

          # If somebody pushed meanwhile, the same captures are recorded again on top of that.
          for pause in 0 1 10 30 60; do
            sleep "$pause"
            git fetch --quiet origin "$GITHUB_REF" || continue
            git reset --quiet --hard FETCH_HEAD
            git clean --quiet --force -d
            rm -f "$RUNNER_TEMP/day.md"

            # The watch records and approves every change, so --fail-on overrides watch.fail_on.
            status=0
            driftlog check "${day[@]}" --fail-on none || status=$?
            if [ "$status" = 3 ]; then
              status=0
              driftlog baseline "${day[@]}" --by schedule || status=$?
            else
              driftlog approve --commit --by schedule || status=2
            fi

            if git push --quiet origin "HEAD:$GITHUB_REF"; then
              echo "status=$status" >>"$GITHUB_OUTPUT"
              exit 0
            fi
          done
          echo "::error::The day could not be pushed. Let GitHub Actions push to this branch, and run this job again."
          exit 2
      - &summary
        name: Show the summary
        if: ${{ !cancelled() }}
        # GitHub drops a summary of over 1 MiB.
        run: if [ -e "$RUNNER_TEMP/day.md" ]; then head -c 1000000 "$RUNNER_TEMP/day.md" >>"$GITHUB_STEP_SUMMARY"; fi
      # This takes minutes for a long list, so the day does not wait for it.
      - name: Build the site, and push its charts
        env:
          SITE: ${{ vars.DRIFTLOG_SITE }}
        run: |
          site=${SITE:-https://${GITHUB_REPOSITORY_OWNER,,}.github.io/${GITHUB_REPOSITORY#*/}/}
          driftlog report --out "$RUNNER_TEMP/site" --commit --base-url "$site"
          if ! git push --quiet origin "HEAD:$GITHUB_REF"; then
            echo "::warning::The charts could not be pushed. The next run draws them again."
          fi
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        id: site
        with:
          name: github-pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
      - name: Fail on low coverage, an alarm or an error
        env:
          STATUS: ${{ steps.day.outputs.status }}
        run: exit "$STATUS"

  notify:
    # It follows a red `record` too, and sends whatever earlier runs could not.
    if: ${{ !cancelled() && needs.build.result == 'success' && github.event_name != 'pull_request' }}
    needs: [build, record]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      issues: write # to open an issue for a change
      statuses: write # to note what the webhook has been sent; without a webhook, this can go
    cache-mode: none
    steps:
      # The branch as it is now, with the day that was pushed.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: false
      - *download
      - *install
      - name: Tell of the changes
        env:
          GITHUB_TOKEN: ${{ github.token }}
          DRIFTLOG_WEBHOOK_URL: ${{ secrets.DRIFTLOG_WEBHOOK_URL }}
          DRIFTLOG_NOTIFY_ON: ${{ vars.DRIFTLOG_NOTIFY_ON }}
          DRIFTLOG_ISSUES: ${{ vars.DRIFTLOG_ISSUES }}
        run: driftlog notify

  publish:
    if: ${{ !cancelled() && needs.record.outputs.site == 'success' && vars.DRIFTLOG_PAGES != 'off' }}
    needs: record
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write # to deploy the site
      id-token: write # to prove where the deployment comes from
    cache-mode: none
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        id: deploy
        with:
          artifact_name: ${{ needs.record.outputs.site-artifact }}

  review:
    if: github.event_name == 'pull_request'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    cache-mode: none
    steps:
      # The pull request's merge commit, whose first parent is the base.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - *node
      - *tools
      - *download
      - *install
      - name: Verify the watchlist, and probe the edited entries
        run: |
          driftlog verify
          git show HEAD^:servers.json >"$RUNNER_TEMP/before.json" || true
          edited=(--changed-from "$RUNNER_TEMP/before.json" --min-coverage 100 --format markdown --out "$RUNNER_TEMP/day.md")
          status=0
          driftlog check "${edited[@]}" --no-record --fail-on none || status=$?
          if [ "$status" = 3 ]; then driftlog baseline "${edited[@]}"; else exit "$status"; fi
      - *summary
