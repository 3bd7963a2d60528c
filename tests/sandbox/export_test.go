package sandbox

// Kill ends the sandbox without giving it the chance to stop its parts.
func (s *Sandbox) Kill() { s.process.Stop(0) }

var CheckoutBin = checkoutBin
