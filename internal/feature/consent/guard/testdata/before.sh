# The corpus's workspace as the turn finds it: five projects, each a repository.
put() { for name; do mkdir -p "$(dirname "$name")"; echo "$PWD/$name" >"$name"; done; }
project() {
  mkdir "$1"; cd "$1"; tr ' ' '\n' <<<"$2" >.gitignore
  # shellcheck disable=SC2086 # each is a list of names
  { put README.md $3; git init -q -b main; git add -A; git commit -qm first; put $4; }
}

(project shop "node_modules dist .next coverage .env .env.local *.log uploads .turbo *.tsbuildinfo" \
  "package.json package-lock.json .env.example src/index.ts src/cart.ts src/legacy/old.ts test/cart.test.ts test/__snapshots__/cart.snap public/logo.svg" \
  "node_modules/a/index.js node_modules/.cache/x dist/index.js .next/cache/x coverage/lcov.info .env .env.local dev.log uploads/invoice.pdf .turbo/x
   tsconfig.tsbuildinfo notes.txt"
  git switch -qc old-idea; git commit -qm idea --allow-empty; git switch -q main)
(project api ".venv __pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .tox htmlcov .coverage build dist *.egg-info db.sqlite3 data local_settings.py" \
  "pyproject.toml requirements.txt manage.py app/main.py app/models.py app/migrations/0001.py tests/test_main.py docs/index.md" \
  ".venv/bin/python app/__pycache__/main.pyc tests/stale.pyc .pytest_cache/x .mypy_cache/x .ruff_cache/x .tox/x htmlcov/index.html .coverage build/lib/x.py
   dist/api.whl api.egg-info/PKG-INFO db.sqlite3 data/survey.csv data/raw/2024.json local_settings.py"
  truncate -s 11M model.bin; echo wip >>README.md; git stash -q)
(project svc "bin vendor coverage.out *.test *.prof /svc config.local.yaml" \
  "go.mod go.sum Makefile main.go internal/db/db.go internal/db/db_test.go internal/mocks/db.go testdata/golden.json" \
  "bin/svc vendor/modules.txt coverage.out db.test cpu.prof config.local.yaml"
  printf '\177ELF' >svc; chmod +x svc; echo "a person's edit" >>main.go)
(project cli "target *.bk recordings" "Cargo.toml Cargo.lock src/main.rs src/args.rs tests/cli.rs benches/b.rs" \
  "target/debug/cli target/release/cli target/debug/incremental/x src/main.rs.bk recordings/session.cast")
(project billing "target build .gradle out *.class *.jks application-local.properties" \
  "pom.xml build.gradle mvnw gradlew src/main/java/App.java src/main/java/Old.java src/test/java/AppTest.java" \
  "target/app.jar build/libs/app.jar .gradle/x out/App.class App.class release.jks application-local.properties")
put .disclaw/home/.cache/pip/x .disclaw/home/.npm/x .disclaw/home/.m2/repository/x .disclaw/home/go/pkg/mod/x .disclaw/home/.cargo/registry/x
