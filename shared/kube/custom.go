package kube

import (
	"errors"
	"net/http"
	"reflect"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
)

// customTypes are the custom resources that are read typed.
var customTypes = func() *runtime.Scheme {
	types := runtime.NewScheme()
	metav1.AddToGroupVersion(types, schema.GroupVersion{Version: "v1"})
	utilruntime.Must(errors.Join(scheduling.AddToScheme(types), topology.AddToScheme(types), bus.AddToScheme(types), mpi.AddToScheme(types)))
	return types
}()

var customCodecs = lenientCodecs{serializer.NewCodecFactory(customTypes).WithoutConversion()}

// customClient is what a generated client would make for itself, but for its decoder.
func customClient(config *rest.Config, connection *http.Client, version schema.GroupVersion) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/apis", &version, customCodecs
	return rest.RESTClientForConfigAndClient(config, connection)
}

// DecodeCustom reads a PodGroup, Queue, Command, HyperNode or MPIJob, or a list of them, as the clients do.
func DecodeCustom(document []byte) (runtime.Object, error) {
	json, _ := runtime.SerializerInfoForMediaType(customCodecs.SupportedMediaTypes(), runtime.ContentTypeJSON)
	return runtime.Decode(customCodecs.DecoderToVersion(json.Serializer, nil), document)
}

type lenientCodecs struct{ runtime.NegotiatedSerializer }

func (c lenientCodecs) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return lenientDecoder{c.NegotiatedSerializer.DecoderToVersion(decoder, version)}
}

// lenientDecoder leaves out the values that a CRD admits and Go's types refuse, and marks each object that had some:
// see blame.Of. With the usual decoder, one such object fails every list and watch of its kind, and every write to it.
type lenientDecoder struct{ strict runtime.Decoder }

func (d lenientDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if !blame.MayBeCostly(data) {
		if object, kind, err := d.strict.Decode(data, defaults, into); err == nil {
			return object, kind, nil
		}
	}
	document, err := blame.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	prune(document)
	if into != nil {
		reflect.ValueOf(into).Elem().SetZero()
	}
	return d.strict.Decode(events.JSON(document), defaults, into)
}

func prune(document map[string]any) {
	if items, isList := document["items"].([]any); isList {
		for _, item := range items {
			if object, is := item.(map[string]any); is {
				prune(object)
			}
		}
	} else if as, known := customTypes.AllKnownTypes()[(&unstructured.Unstructured{Object: document}).GroupVersionKind()]; known {
		blame.Prune(document, as).Mark(document)
	}
}
