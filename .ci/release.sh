# The promises to the last release: what it offered is still here, and its own tests pass on today's code.
# `.ci/run` sources this, and calls each check once it has built what that needs.

release=dd1e531
released=$work/release

# `corrected.patch` changes each assertion whose result was corrected on purpose, and says why.
unpack_release() {
  rm -rf "$released" && mkdir -p "$released"
  git archive $release | tar -x -C "$released"
  patch --quiet --strip=1 --directory="$released" <.ci/corrected.patch
}

release_files() {
  step git diff --exit-code --stat $release -- tests/frozen/{version-1,figure.gltf,rig.ron}
}

# Against the libraries that today's tests were built with, as cargo would build them all again for another package.
release_rust() {
  local libraries test
  touch tests/layout.rs
  read -ra libraries < <(cargo test --verbose --no-run --test layout 2>&1 | grep -oE -- '--extern [^ `]+' | xargs)
  libraries+=(--edition 2024 -L "dependency=$CARGO_TARGET_DIR/debug/deps")
  local -x CARGO_MANIFEST_DIR=$released CARGO_TARGET_TMPDIR=$released CARGO_BIN_EXE_throng=$CARGO_TARGET_DIR/debug/throng
  for test in allocation.rs cli.rs engine/main.rs frozen/main.rs soak.rs; do
    step rustc --test "$released/tests/$test" "${libraries[@]}" -o "$released/test"
    step env -C "$released" ./test --quiet
  done
  for example in "$released"/examples/*.rs; do
    step rustc "$example" "${libraries[@]}" --emit=metadata --out-dir "$released"
  done
}

# With its own header, so this checks the binary interface too; and then with today's.
release_c() {
  local library include
  library=$(echo "$work"/prefix/lib*)
  for include in "$released/bindings/c/include" bindings/c/include; do
    for program in tests/api.c examples/hello.c examples/replicate.cpp; do
      step cc -Wall -Werror -I "$include" "$released/bindings/c/$program" -L "$library" -lthrong -lstdc++ -lm \
        -o "$released/program"
      step env -C "$released" LD_LIBRARY_PATH="$library" ./program
    done
  done
}

release_python() {
  step env -C "$released/bindings/python" pytest -q
}

install_semver_checks() {
  # Its own profile would optimise every dependency, which takes longer than it saves.
  CARGO_TARGET_DIR=$work/semver/target nice cargo install --quiet --locked --debug \
    --config 'profile.dev.package."*".opt-level=0' --root "$work/semver" cargo-semver-checks@0.51.0
}

# The API as rustdoc describes it, made here so that the dependencies are not checked again.
describe_api() {
  RUSTC_BOOTSTRAP=throng cargo rustdoc --quiet --lib --all-features --manifest-path "$1/Cargo.toml" -- \
    -Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow
  mv "$CARGO_TARGET_DIR/doc/throng.json" "$2"
}

release_api() {
  local features
  features=$(sed -n '/^\[features\]/,/^$/s/^\([a-z-]*\) = .*/\1/p' "$released/Cargo.toml" | xargs)
  step cargo tree --depth 0 --features "$features"
  step describe_api "$released" "$released/then.json"
  step describe_api . "$released/now.json"
  step "$work/semver/bin/cargo-semver-checks" semver-checks --release-type minor \
    --baseline-rustdoc "$released/then.json" --current-rustdoc "$released/now.json"
}
