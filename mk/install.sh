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

# The modulefile's LD_PRELOAD has the dynamic linker's $LIB in it, which a careless shell may turn into nothing.
# link FOLDER TARGET: both are below lib/goipm.
link() {
  mkdir -p "$top/lib/goipm/$1"
  ln -sfn "$(echo "$1" | sed 's|[^/][^/]*|..|g')/$2" "$top/lib/goipm/$1/libgoipm.so"
}
if [ -f "$build/lib/goipm/empty-32.so" ]; then
  for folder in "" /lib64 /lib/x86_64-linux-gnu; do link "by-kind$folder" ../libgoipm.so; done
  for folder in /lib /lib32 /lib/i386-linux-gnu; do link "by-kind$folder" empty-32.so; done
fi

put 755 bin "$build/bin/goipm"
put 755 libexec/goipm packaging/epilog/epilog
put 644 include include/*
put 644 share/modulefiles packaging/modulefiles/goipm
put 644 share/doc/goipm README.md CONTRIBUTING.md NOTICE.md LICENSE*
put 644 share/doc/goipm/docs docs/*
put 644 share/doc/goipm/examples examples/*

# The licences of what is compiled in.
put 644 share/doc/goipm/licenses/echarts report/html/page/echarts/LICENSE* report/html/page/echarts/NOTICE
put 644 share/doc/goipm/licenses/go "$("${GO:-go}" env GOROOT)/LICENSE"
"${GO:-go}" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/goipm ./cmd/core | sort -u |
  while read -r module source; do
    put 644 "share/doc/goipm/licenses/$module" "$source"/[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]* "$source"/NOTICE* "$source"/COPYING*
  done
