package cluster

// Queue names the queue that the gang's pods and holds are charged to. It is empty if there is none.
// A gang may have one though it has no PodGroup.
func (g *Gang) Queue() string {
	if g.Group != nil {
		return g.Group.Queue
	}
	return g.chargedTo
}

// Queue names the queue that the pod is charged to while it takes room. It is empty for a pod of no gang.
func (p *Pod) Queue() string {
	if p.Gang == nil {
		return ""
	}
	return p.Gang.Queue()
}
