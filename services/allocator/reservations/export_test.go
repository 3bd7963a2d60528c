package reservations

// Reservations returns a bit for each that the view has.
func (v View) Reservations() uint64 { return v.reservations }
