// Package version names this release of goipm.
package version

// Number is the release.
const Number = "0.1.0"

// IPM is the release of IPM whose formats goipm writes.
const IPM = "2.0.6"
