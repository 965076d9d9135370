      - name: Fetch driftlog's action
        env:
          # The git repository that holds driftlog, and its tag or commit.
          DRIFTLOG_SOURCE: ${{ vars.DRIFTLOG_SOURCE }}
          DRIFTLOG_REV: ${{ vars.DRIFTLOG_REV }}
        run: |
          if [ -z "$DRIFTLOG_SOURCE" ]; then
            echo "::error::Set the repository variable DRIFTLOG_SOURCE to the git URL of driftlog's source."
            exit 2
          fi
          # A fetch needs the source's own object format, which the length of its ids shows.
          id=$(git ls-remote -- "$DRIFTLOG_SOURCE" | sed -n '1s/\t.*//p')
          if [ "${#id}" = 64 ]; then format=sha256; else format=sha1; fi
          rm -rf .driftlog-action
          git init --quiet --object-format="$format" .driftlog-action
          git -C .driftlog-action fetch --quiet --depth 1 -- "$DRIFTLOG_SOURCE" "${DRIFTLOG_REV:-HEAD}"
          git -C .driftlog-action checkout --quiet FETCH_HEAD
      # It was fetched above, and is no part of this repository.
      - uses: ./.driftlog-action # zizmor: ignore[self-repository]
