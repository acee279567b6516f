// Package openmp is a module.
package openmp

import "goipm/modules"

// Module is the openmp module.
type Module struct{}

// New returns the module.
func New() modules.Module { return &Module{} }

// Collect adds the module's part to the rank.
func (m *Module) Collect(*modules.Collection) {}
