package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"goipm/internal/install"
)

func linkFlagsCommand() *cobra.Command {
	var shared bool
	command := &cobra.Command{
		Use:   "link-flags",
		Short: "Print the flags that link the profiler into a program, for use without LD_PRELOAD",
		Long: `Print the flags that link the profiler into a program. LD_PRELOAD cannot reach one that is
linked statically, or whose MPI is. The same flags serve every MPI.
Put them before MPI's libraries, as mpicc does by itself.`,
		Example: "  mpicc app.o $(goipm link-flags) -o app",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			library, err := install.Library()
			if err != nil {
				return err
			}
			flags, err := linkFlags(filepath.Dir(library), shared)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), flags)
			}
			return err
		},
	}
	command.Flags().BoolVar(&shared, "shared", false, "link with libgoipm.so, which does all that preloading it does, but needs a shared MPI")
	return command
}

func linkFlags(folder string, shared bool) (string, error) {
	if strings.ContainsAny(folder, " \t\n,*?[") {
		return "", fmt.Errorf("a shell or compiler would split or expand the path %q; move the installation to a plainer one", folder)
	}
	if shared {
		return fmt.Sprintf("-Wl,--no-as-needed %s -Wl,-rpath,%s", filepath.Join(folder, install.LibraryName), folder), nil
	}
	options, archive := filepath.Join(folder, "goipm", "link.options"), filepath.Join(folder, "libgoipm.a")
	for _, path := range []string{options, archive} {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("%w; install goipm again", err)
		}
	}
	return fmt.Sprintf("-Wl,@%s %s -pthread -ldl", options, archive), nil
}
