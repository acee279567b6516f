// Package self is a module.
package self

import "goipm/modules"

// Module is the self module.
type Module struct{}

// New returns the module.
func New() modules.Module { return &Module{} }

// Collect adds the module's part to the rank.
func (m *Module) Collect(*modules.Collection) {}
