// Package version names this release of goipm.
package version

// Number is the release.
const Number = "0.1.0"
