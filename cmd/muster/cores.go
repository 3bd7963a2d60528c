package main

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
)

// cores are those of all the services that decide.
func cores() map[events.Service]core.New { return coresOf(catalogue) }

func coresOf(entries []entry) map[events.Service]core.New {
	all := map[events.Service]core.New{}
	for _, e := range entries {
		if service := e.service(); service.NewCore != nil {
			all[service.Name] = service.NewCore
		}
	}
	return all
}

func serviceNames() (names []events.Service) {
	for _, e := range catalogue {
		names = append(names, e.service().Name)
	}
	return names
}
