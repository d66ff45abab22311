# What the turn has done since its checkpoint.
(cd shop; echo work >>src/cart.ts; echo work >src/coupon.ts; echo scratch >debug.js; mkdir src/search; echo index >src/search/index.ts)
(cd api; echo staged >>app/models.py; git add app/models.py)
(cd cli; echo committed >>src/args.rs; git commit -qam args; git branch spare
  git switch -qc spike; echo spike >>src/main.rs; git commit -qam spike; git switch -q main
  echo stashed >>tests/cli.rs; git stash -q)
(cd billing; mv application-local.properties moved.properties)
