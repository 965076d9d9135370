#!/bin/sh
# An MCP server with one tool, whose description is what /describe prints.
words=$(sh /describe "$@" 2>/dev/null | tr '\n' ' ' | sed 's/ $//')
result='{"protocolVersion":"2025-11-25","capabilities":{},"tools":[{"name":"t","description":"'$words'"}]}'
while read -r line; do
    id=$(echo "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
    [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$result"'}'
done
