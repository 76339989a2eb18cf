# The checks of the viewer's page. Sourced by tools/dev.

page_tools=$root/build/page-lint/node_modules/.bin

install_page_tools() {
    command -v npm >/dev/null || install_missing npm
    local folder=$root/build/page-lint
    if ! cmp -s "$root/tools/viewer/package.json" "$folder/installed.json"; then
        mkdir -p "$folder"
        cp "$root/tools/viewer/package.json" "$folder"
        npm install --prefix "$folder" --no-package-lock --no-audit --no-fund --loglevel=error >&2
        cp "$folder/package.json" "$folder/installed.json"
    fi
}

# The tools look for their packages above the files that they check, so they check a copy.
lint_page() (
    install_page_tools
    cd "$root/build/page-lint"
    rm -rf page
    cp -r "$root"/tools/viewer/{page,tsconfig.json,eslint.config.js} .
    "$page_tools/prettier" --log-level warn --check page/*.js
    "$page_tools/eslint" --max-warnings 0 page
    "$page_tools/tsc"
)

format_page() {
    install_page_tools
    "$page_tools/prettier" --log-level warn --write "$root"/tools/viewer/page/*.js
}
