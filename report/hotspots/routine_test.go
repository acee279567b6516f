package hotspots

import (
	"strings"
	"testing"

	"goipm/report/profile"
)

// placed returns the sites of a stack whose frames are written FUNCTION@OBJECT.
func placed(s *profile.Summary, stack string) (sites []profile.SiteKey) {
	for frame := range strings.FieldsSeq(stack) {
		function, object, _ := strings.Cut(frame, "@")
		site := profile.SiteKey{Object: frame, Address: 1}
		*profile.At(&s.Places, site) = profile.Place{Object: profile.Object{Path: "/usr/lib/" + object}, Source: profile.Source{Function: function}}
		sites = append(sites, site)
	}
	return sites
}

func TestTheRoutineIsTheInnermostOfTheApplication(t *testing.T) {
	for stack, want := range map[string]int{
		"sin@libm.so.6 tgamma@libm-2.28.so chemistry@app main@app":                2,
		"@libblas.so.3 search@libblast.so main@app":                               1,
		"@libopenblasp-r0.3.21.so zgemm_@libblas.so.3 calbec_@pw.x":               2,
		"erfc@libm.so.6 Pair::compute@liblammps.so.0 main@lmp":                    1,
		"step@libmeep.so.30 main@app":                                             0,
		"solve@libcp2k.so.2023 main@cp2k":                                         0,
		"fftw_execute@app transform@app":                                          1,
		"compare@app qsort@libc.so.6 main@app":                                    0,
		"@libfftw3.so.3 fftw_execute@libfftw3.so.3":                               -1,
		"memcpy@libc.so.6 _PyEval_EvalFrameDefault@python3.11 Py_Main@python3.11": -1,
	} {
		var s profile.Summary
		if got := Routine(Frames(&s, placed(&s, stack))); got != want {
			t.Errorf("%s: got %d, want %d", stack, got, want)
		}
	}
}

func TestCodeInlinedFromASystemHeaderIsALibrarys(t *testing.T) {
	var s profile.Summary
	sites := placed(&s, "solve@app main@app")
	s.Inlined = map[profile.SiteKey][]profile.Source{sites[0]: {
		{Function: "std::max", File: "/usr/include/c++/12/bits/stl_algobase.h"}, {Function: "limit", File: "/src/flux.h"}, {Function: "solve"},
	}}
	frames := Frames(&s, sites)
	if got := frames[Routine(frames)]; got.Function != "limit" || !got.Inlined || len(frames) != 4 {
		t.Errorf("got %+v of %+v", got, frames)
	}
}

func TestPythonsLibrariesAreKnownByTheirFolders(t *testing.T) {
	for file, want := range map[string]bool{
		"/usr/lib/python3/dist-packages/numpy/linalg/linalg.py":  true,
		"/env/lib/python3.12/site-packages/scipy/sparse/_csr.py": true,
		"/env/lib/python3.12/json/encoder.py":                    true,
		"<frozen importlib._bootstrap>":                          true,
		"/env/lib/python3.12/site-packages/gpaw/scf.py":          false,
		"/home/ada/python.py":                                    false,
	} {
		source := profile.Source{Function: "solve", File: file, Line: 3}
		site := profile.SiteKey{Source: source}
		s := profile.Summary{Places: map[profile.SiteKey]*profile.Place{site: {Source: source}}}
		if got := Frames(&s, []profile.SiteKey{site})[0].Library; got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
