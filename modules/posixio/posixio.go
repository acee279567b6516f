// Package posixio is a module.
package posixio

import "goipm/modules"

// Module is the posixio module.
type Module struct{}

// New returns the module.
func New() modules.Module { return &Module{} }

// Collect adds the module's part to the rank.
func (m *Module) Collect(*modules.Collection) {}
