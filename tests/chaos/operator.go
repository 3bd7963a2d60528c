package chaos

import "github.com/muster-scheduler/muster/tests/sandbox/child"

// operator is the stock mpi-operator, which runs so that launchers go through the gate.
type operator struct {
	start   func() (*child.Process, error)
	process *child.Process
}

// restart is the only thing that ends its back-off. It counts each event about a job as
// a failure until a sync succeeds, so one failed sync can leave a wide job alone for 1,000 s.
func (o *operator) restart() (err error) {
	o.stop()
	o.process, err = o.start()
	return err
}

func (o *operator) stop() {
	if o.process != nil {
		o.process.Stop(0)
	}
}
