// Package test holds the end-to-end tests, which run the built product under real launchers.
package test
