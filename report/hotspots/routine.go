package hotspots

import (
	"slices"
	"strings"

	"goipm/report/profile"
)

// Frame is a function of a stack, inlined or not.
type Frame struct {
	profile.Source
	Object string // the file's base name
	// Library says that the code is not the application's: it is libc's, a BLAS's, MPI's and the like.
	Library bool
	// Inlined says that the next frame holds its code.
	Inlined bool
}

// Frames returns the functions at a stack's sites, the innermost first.
func Frames(s *profile.Summary, sites []profile.SiteKey) (frames []Frame) {
	for _, site := range sites {
		object, sources := objectName(s.Places[site]), Sources(s, site)
		library := isLibraryAt(s, site)
		for i, source := range sources {
			inlined := i < len(sources)-1
			frames = append(frames, Frame{source, object, library || inlined && isSystemHeader(source.File), inlined})
		}
	}
	return frames
}

// Routine returns the index of the application's routine that a stack's time is charged to: its innermost frame
// that is no library's. It is -1 if the stack has none, as when it was cut inside a library.
func Routine(frames []Frame) int {
	return slices.IndexFunc(frames, func(f Frame) bool { return !f.Library })
}

// An application may itself be shared libraries, as LAMMPS and OpenFOAM are, and lie in /usr/lib. So only names
// tell it from what it uses, and a library that is not listed counts as the application.
const (
	// libraryNames are followed by a version or the suffix.
	libraryNames = " libc libm libmvec libdl librt libpthread libgcc_s libstdc++ libc++ libc++abi libatomic libnuma libz libbz2 liblzma libzstd" +
		" libgfortran libquadmath libimf libsvml libirc libintlc libirng libflang libflangrti libpgmath libnvf libnvc libnvcpumath libamdlibm libalm" +
		" libgomp libomp libiomp libnvomp libtbb libtbbmalloc libjemalloc libtcmalloc libgsl libgslcblas libgmp libmpfr libffi libsz libaec ld python" +
		" libblas libcblas libblastrampoline libflame libsatlas libtatlas "
	libraryPrefixes = "ld-linux ld-musl linux-vdso libgoipm mpi-openmpi.so mpi-mpich.so mpi-abi.so libpython libifcore libifport " +
		"libopenblas libscipy_openblas libflexiblas libblis liblapack libscalapack libmkl libsci_ libarmpl libessl libnvpl " +
		"libfftw libdfftw libsfftw libelpa libarpack libparpack libxsmm libcuda libcublas libcufft libamdhip libhsa " +
		"libhdf5 libnetcdf libpnetcdf _multiarray_umath _pocketfft _umath_linalg " +
		"libmpi. libmpi_ libmpich libmpifort libmpicxx libopen-pal libopen-rte libmca_ mca_ libpmi libevent libhwloc libucp libucs libuct libucm libfabric libpsm libibverbs libmlx MPI.cpython"
	// functionPrefixes are of libraries that are often linked into the executable.
	functionPrefixes = "[goipm] [unknown] fftw_ fftwf_ mkl_ bli_ _gfortran_ _gfortrani_ __svml_ __libm_ __intel_ _intel_fast_"
)

func isLibraryAt(s *profile.Summary, site profile.SiteKey) bool {
	place := s.Places[site]
	return isPythonLibrary(fileOf(place)) || (place == nil || place.Object.Path != "" || place.Source.File == "") && isLibrary(functionAt(s, site))
}

// isPythonLibrary knows the sources and extensions of Python's standard library, and of the packages that stand in for libm, BLAS and MPI.
func isPythonLibrary(file string) bool {
	for _, folder := range []string{"/site-packages/", "/dist-packages/"} {
		if _, inside, found := strings.Cut(file, folder); found {
			return hasAnyPrefix(inside, "numpy/ numpy.libs/ scipy/ scipy.libs/ mpi4py/ h5py/ h5py.libs/ netCDF4/ pyfftw/")
		}
	}
	return strings.Contains(file, "/lib/python3.") || strings.Contains(file, "/lib64/python3.") || hasAnyPrefix(file, "<frozen <__array_function__")
}

func isLibrary(function Symbol) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(function.Object, "-", "."), ".")
	return strings.Contains(libraryNames, " "+strings.TrimRight(name, "0123456789")+" ") ||
		hasAnyPrefix(function.Object, libraryPrefixes) || hasAnyPrefix(function.Name, functionPrefixes)
}

func hasAnyPrefix(text, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func isSystemHeader(file string) bool {
	return strings.HasPrefix(file, "/usr/include/") || strings.Contains(file, "/include/c++/") ||
		strings.Contains(file, "/include/") && (strings.Contains(file, "/bits/") || strings.HasSuffix(file, "intrin.h"))
}
