#!/bin/sh
# Usage: static.sh FOLDER
# FOLDER holds loader.o, core.o and mpi-ABI.o, each a whole part of the profiler, and the objects of cshim/static. This
# joins them into FOLDER/goipm.o, in which an interposer NAME is __wrap_NAME, and writes the linker's options for it.
#
# No library has every function, so the references to the real ones are weak, and fetch nothing from an archive. -u does,
# but makes a reference strong. So each is fetched by a second name in the same member, to which nothing here refers.
set -eu
export LC_ALL=C
: "${CC:=cc}" "${OBJCOPY:=objcopy}" "${READELF:=readelf}"
sources=$(pwd)/cshim/static
cd "$1"

# ---- The names ----

$READELF -sW loader.o | awk '$4 == "FUNC" && $5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" {print $8}' | sort >exported
# MPICH's f08 functions have no second name; they reach MPI through its C ones.
grep -E '^(P?MPI_|mpi_)' exported | grep -v _f08 >mpi
sed -n -E 's/^goipm_omp_export_(.*)_(G?OMP_[0-9.]+|VERSION)$/\1 &/p' exported | grep -v '^GOMP_barrier_cancel ' | sort -u -k1,1 >openmp
printf '%s\n' PMIx_Fence_nb confstr longjmp _longjmp siglongjmp __longjmp_chk | cat - mpi >interposed
cut -d' ' -f1 openmp | sort - interposed >wrapped
# What is only looked up is among the strings of the code that looks it up.
for object in loader.o mpi-*.o; do $OBJCOPY --strip-debug "$object" stripped.o && tr -c '[:alnum:]_' '\n' <stripped.o; done |
  grep -E '^(PMPI_[A-Z]|MPIR_[A-Z]|PMIx_[CGP]|ompi_[a-z]|omp_get_[a-z])' | sort -u | comm -23 - wrapped >looked-up

# Call paths need the index of .eh_frame, which gcc -static leaves out.
{
  printf '%s\n' --eh-frame-hdr --no-as-needed -u__wrap_MPI_Init --export-dynamic-symbol=ompt_start_tool --export-dynamic-symbol=PMIx_Fence_nb
  sed 's/^/--wrap=/' wrapped
  printf '%s\n' -ulongjmp -u__longjmp_chk
  sed -n 's/^PMPI_/MPI_/; /^MPI_\|^mpi_/s/^/-u/p' mpi looked-up | sort -u
  printf -- '-u%s\n' confstr PMIx_Fence GOMP_barrier_cancel GOMP_cancel GOMP_critical_end GOMP_atomic_end GOMP_loop_end_nowait \
    GOMP_ordered_end GOMP_sections_end_nowait GOMP_single_start GOMP_taskyield omp_unset_lock omp_unset_lock_ __kmpc_barrier \
    GOMP_target_end_data
} >link.options

# ---- The table of dl.c ----

{
  awk '{
    real = $1 ~ /^MPI_/ ? "P" $1 : $1 ~ /^mpi_/ ? "p" $1 : $1
    print $1, (real ~ /^(pmpi_|PMPI_[A-Z0-9_]*$)/ ? real : "__real_" real), "__wrap_" (real ~ /^PMPI_.*[a-z]/ ? real : $1)
  }' wrapped
  # MPICH is known by a function that nothing fetches from its archive.
  awk '{print $1, $1 == "MPIR_Dup_fn" ? "MPIR_Err_create_code" : $1}' looked-up
  for part in core.o mpi-*.o; do echo "${part%.o}.so goipm_part_$(echo "${part%.o}" | tr - _)"; done
} | sort | awk '
  {
    declarations = declarations sprintf("extern char real%d __asm__(\"%s\") __attribute__((weak));\n", NR, $2)
    if ($3) declarations = declarations sprintf("extern char %s;\n", $3)
    rows[NR] = sprintf("{\"%s\", &real%d, %s},", $1, NR, $3 ? "&" $3 : "NULL")
  }
  END {
    printf "#include \"linked.h\"\n%sconst struct goipm_linked goipm_linked_symbols[] = {\n", declarations
    for (i = 1; i <= NR; i++) print rows[i]
    printf "};\nconst size_t goipm_linked_count = %d;\n", NR
  }' >table.c
$CC -fPIC -I"$sources" -c table.c

# ---- One object, of which only the wrappers are global ----

{
  awk '{print $1, "__wrap_" $1}' interposed
  awk '{print $2, "__wrap_" $1}' openmp
  grep -e _f08 -e '^PMIx_Fence$' exported | awk '{print $1, "goipm_own_" $1}'
  for name in dlopen dlclose dlsym dlvsym dladdr dlerror; do echo "$name goipm_linked_$name"; done
} >renamed
rm -f ./*.part
$OBJCOPY --redefine-syms=renamed --wildcard --strip-symbol='*@*' loader.o loader.part
$OBJCOPY --redefine-sym goipm_core=goipm_part_core --keep-global-symbol=goipm_part_core core.o core.part
for shim in mpi-*.o; do
  name=goipm_part_$(echo "${shim%.o}" | tr - _)
  $OBJCOPY --redefine-syms=renamed --redefine-sym goipm_mpi_shim="$name" --keep-global-symbol="$name" "$shim" "$shim.part"
done
# --wrap does not reach into a shared MPI, whose Fortran bindings and start-up must be seen. These weak names do, and
# give way to those of a static one.
grep -E '^(PMPI_|PMIx_)' interposed >aliases
sed 's/.*/--defsym=&=__wrap_&/' aliases >aliases.options
$CC -r -nostdlib -Wl,@aliases.options ./*.part ./*.c.o table.o -o whole.o
echo ompt_start_tool >>aliases
sed 's/^/__wrap_/' wrapped | cat - aliases >kept
$OBJCOPY --strip-debug --keep-global-symbols=kept --weaken-symbols=aliases whole.o goipm.o
