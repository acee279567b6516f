#!/bin/sh
# Rebuilds echarts.min.js from entry.js, and copies the licences beside it. Needs npm.
set -eu
echarts=6.1.0
esbuild=0.28.2

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
npm install --silent --prefix . "echarts@$echarts" "esbuild@$esbuild"
cp "$here/entry.js" .
npx esbuild entry.js --bundle --minify --format=iife --target=es2018 --legal-comments=eof \
  --define:process.env.NODE_ENV='"production"' --outfile="$here/echarts.min.js" \
  --banner:js="/*! Apache ECharts $echarts, Copyright The Apache Software Foundation, Apache License 2.0. Contains ZRender (Copyright Baidu Inc.) and parts of d3 (Copyright Mike Bostock), both BSD 3-Clause. */"
cp node_modules/echarts/LICENSE node_modules/echarts/NOTICE node_modules/echarts/licenses/LICENSE-d3 "$here"
cp node_modules/zrender/LICENSE "$here/LICENSE-zrender"
