package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadManifest returns the objects of a YAML file, in order.
func ReadManifest(files fs.FS, name string) ([]*unstructured.Unstructured, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	objects, err := DecodeManifest(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return objects, nil
}

// DecodeManifest returns the objects of a stream of YAML documents, in order.
func DecodeManifest(text io.Reader) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for documents := yaml.NewYAMLToJSONDecoder(text); ; {
		object := &unstructured.Unstructured{}
		if err := documents.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// Client returns a client for objects of any kind, in the default namespace.
func (s *Sandbox) Client() (client.Client, error) {
	c, err := client.New(s.Config, client.Options{Log: klog.Background()})
	if err != nil {
		return nil, err
	}
	return client.NewNamespacedClient(c, metav1.NamespaceDefault), nil
}

// Create does what "kubectl create" does.
func (s *Sandbox) Create(ctx context.Context, objects ...*unstructured.Unstructured) error {
	c, err := s.Client()
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := c.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
