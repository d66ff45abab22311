#!/usr/bin/env bash
# Installs "greeting" from the registry at $1 with each package manager, in new folders under $2.
set -euo pipefail
registry=$1 top=$2
fresh() { mkdir -p "$top/$1" && cd "$top/$1"; }

for manager in npm pnpm yarn; do
  fresh "$manager"
  echo '{"license": "MIT"}' >package.json
  "$manager" add --silent --registry "http://$registry/npm/" greeting
  node -p "'$manager ' + require('greeting')"
done
fresh python
pip install -q --target pip --index-url "http://$registry/simple/" --trusted-host "$registry" greeting
uv pip install -q --target uv --index-url "http://$registry/simple/" greeting
for manager in pip uv; do PYTHONPATH=$manager python -c "import greeting; print('$manager', greeting.TEXT)"; done
GOFLAGS=-modcacherw GOPROXY="http://$registry/go" GOSUMDB=off go mod download example.test/greeting@v1.0.0
echo go hello
