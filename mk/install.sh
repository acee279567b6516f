#!/bin/sh
# Usage: install.sh BUILD FOLDER
set -eu
build=$1
top=$2
umask 022
# The shell leaves the tilde of PREFIX=~/goipm alone.
case $top in "~"/*) top=$HOME/${top#??} ;; esac

# put MODE FOLDER FILE...: a file is renamed into place, so that jobs that start or run meanwhile see a whole one.
put() {
  mode=$1
  folder=$top/$2
  shift 2
  mkdir -p "$folder"
  for file; do
    [ -f "$file" ] || continue
    install -m "$mode" "$file" "$folder/.new"
    mv -f "$folder/.new" "$folder/${file##*/}"
  done
}

put 755 lib/goipm "$build"/lib/goipm/*.so
put 644 lib/goipm "$build/lib/goipm/link.options"
put 644 lib "$build/lib/libgoipm.a"
put 755 lib "$build/lib/libgoipm.so"
put 755 bin "$build/bin/goipm"
put 644 include include/*
put 644 share/modulefiles packaging/modulefiles/goipm
put 644 share/doc/goipm README.md LICENSE*
put 644 share/doc/goipm/docs docs/*
put 644 share/doc/goipm/examples examples/*

# The licences of what is compiled in.
put 644 share/doc/goipm/licenses/echarts report/html/page/echarts/LICENSE* report/html/page/echarts/NOTICE
put 644 share/doc/goipm/licenses/go "$("${GO:-go}" env GOROOT)/LICENSE"
"${GO:-go}" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/goipm ./cmd/core | sort -u |
  while read -r module source; do
    put 644 "share/doc/goipm/licenses/$module" "$source"/LICEN[CS]E* "$source"/NOTICE* "$source"/COPYING*
  done
