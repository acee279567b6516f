package mpicall

// The order of these lists is that of cshim/mpi/library.c.
var (
	reductions = [...]string{
		"", "MPI_SUM", "MPI_MAX", "MPI_MIN", "MPI_PROD", "MPI_LAND", "MPI_BAND", "MPI_LOR", "MPI_BOR", "MPI_LXOR",
		"MPI_BXOR", "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP", "user",
	}
	datatypes = [...]string{
		"", "MPI_BYTE", "MPI_CHAR", "MPI_INT", "MPI_LONG", "MPI_LONG_LONG", "MPI_UNSIGNED", "MPI_UNSIGNED_LONG",
		"MPI_FLOAT", "MPI_DOUBLE", "MPI_INTEGER", "MPI_REAL", "MPI_DOUBLE_PRECISION", "MPI_COMPLEX",
		"MPI_DOUBLE_COMPLEX", "other",
	}
)

// Reduction names an event's op.
func Reduction(op uint8) string { return reductions[int(op)%len(reductions)] }

// Datatype names an event's datatype.
func Datatype(class uint8) string { return datatypes[int(class)%len(datatypes)] }
