#!/bin/sh
# Usage: static.sh FOLDER
# FOLDER holds loader.o, core.o and mpi-ABI.o, each a whole part of the profiler. This joins them into FOLDER/goipm.o,
# in which every interposer NAME is __wrap_NAME, and writes what the application's link needs besides.
set -eu
export LC_ALL=C
: "${CC:=cc}" "${OBJCOPY:=objcopy}" "${READELF:=readelf}"
sources=$(pwd)/cshim/static
cd "$1"

# ---- The names ----

$READELF -sW loader.o | awk '$4 == "FUNC" && $5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" {print $8}' >exported
grep -v -e @ -e '^goipm_' -e '^ompt_start_tool$' exported | sort >interposed
sed -n -E 's/^goipm_omp_export_(.*)_(G?OMP_[0-9.]+|VERSION)$/\1 &/p' exported | sort -u -k1,1 >openmp
cut -d' ' -f1 openmp | sort - interposed >wrapped
# What is only looked up is among the strings of the code that looks it up.
for object in loader.o mpi-*.o; do $OBJCOPY --strip-debug "$object" stripped.o && tr -c '[:alnum:]_' '\n' <stripped.o; done |
  grep -E '^(PMPI_[A-Z]|MPIR_[A-Z]|PMIx_[A-Z]|ompi_[a-z]|omp_get_[a-z])' | sort -u | comm -23 - wrapped >looked-up

# ---- The table of dl.c ----

{
  awk '{print $1, "__real_" $1, "__wrap_" $1}' wrapped
  awk '{print $1, $1}' looked-up
  for part in core.o mpi-*.o; do echo "${part%.o}.so goipm_part_$(echo "${part%.o}" | tr - _)"; done
} | sort | awk '
  {
    declarations = declarations sprintf("extern char real%d __asm__(\"%s\") __attribute__((weak));\n", NR, $2)
    if ($3) declarations = declarations sprintf("extern char %s;\n", $3)
    rows = rows sprintf("{\"%s\", &real%d, %s},\n", $1, NR, $3 ? "&" $3 : "NULL")
  }
  END {
    printf "#include \"linked.h\"\n%s", declarations
    printf "const struct goipm_linked goipm_linked_symbols[] = {\n%s};\nconst size_t goipm_linked_count = %d;\n", rows, NR
  }' >table.c
$CC -fPIC -I"$sources" -c table.c

# ---- One object, of which only the wrappers are global ----

{
  awk '{print $1, "__wrap_" $1}' interposed
  awk '{print $2, "__wrap_" $1}' openmp
  for name in dlopen dlsym dlvsym dladdr dlerror; do echo "$name goipm_linked_$name"; done
} >renamed
rm -f ./*.part
$OBJCOPY --redefine-syms=renamed --wildcard --strip-symbol='*@*' loader.o loader.part
$OBJCOPY --redefine-sym goipm_core=goipm_part_core --keep-global-symbol=goipm_part_core core.o core.part
for shim in mpi-*.o; do
  name=goipm_part_$(echo "${shim%.o}" | tr - _)
  $OBJCOPY --redefine-syms=renamed --redefine-sym goipm_mpi_shim="$name" --keep-global-symbol="$name" "$shim" "$shim.part"
done
$CC -r -nostdlib ./*.part dl.c.o table.o -o whole.o
$OBJCOPY --strip-debug --wildcard --keep-global-symbol='__wrap_*' --keep-global-symbol=ompt_start_tool \
  --weaken-symbol=ompt_start_tool whole.o goipm.o

# ---- For the application's link ----

# The table's references are weak, since no MPI has every function, so -u must fetch the definitions from archives.
{
  printf '%s\n' --no-as-needed -u__wrap_MPI_Init --export-dynamic-symbol=ompt_start_tool
  sed 's/^/--wrap=/' wrapped
  sed 's/^/-u/' wrapped looked-up
  sed -n 's/^PMIx_/--export-dynamic-symbol=&/p' interposed
} >link.options
{
  echo '/* --wrap does not reach into shared libraries. Where one of those has the function, the executable interposes. */'
  sed 's/.*/PROVIDE(& = __wrap_&);/' interposed
} >link.ld
