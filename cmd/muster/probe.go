package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

// probeCommand is the health check of a container, whose image has no other program.
func probeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "probe URL", Short: "Succeed if an http: URL answers 200, or a file: URL exists", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			request, err := http.NewRequestWithContext(command.Context(), http.MethodHead, args[0], nil)
			if err != nil {
				return err
			}
			transport := &http.Transport{}
			transport.RegisterProtocol("file", http.NewFileTransport(http.Dir("/")))
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", args[0], response.Status)
			}
			return nil
		},
	}
}
