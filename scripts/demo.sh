#!/usr/bin/env bash
# Simulate a study, analyse it, and unpack the pages into demo/. Run by `make demo`.
set -euo pipefail

run() {
  echo "\$ $*"
  "$@"
}

mkdir -p demo
cd demo
run qiime micronet simulate \
  --o-table table.qza --o-taxonomy taxonomy.qza --o-true-network true-network.qza
echo "The first analysis also compiles the solver, which takes up to half a minute."
run qiime micronet core-analysis --i-table table.qza --i-taxonomy taxonomy.qza --p-n-threads 2 \
  --o-network network.qza --o-explorer explorer.qzv --o-stability-plot stability.qzv \
  --o-assortativity-plot assortativity.qzv
for result in network.qza explorer.qzv stability.qzv assortativity.qzv; do
  rm -rf "${result%.*}"
  qiime tools export --input-path "$result" --output-path "${result%.*}"
done

cat <<MESSAGE

Open these pages in a browser; they need no server and no internet:
  file://$PWD/explorer/index.html
  file://$PWD/stability/index.html
  file://$PWD/assortativity/index.html
The network's tables are nodes.tsv and edges.tsv in $PWD/network.
To run qiime yourself: $(command -v qiime) micronet --help
MESSAGE
