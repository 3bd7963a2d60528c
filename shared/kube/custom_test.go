package kube

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/blame"
)

func groupWith(memory string) string {
	return fmt.Sprintf(`{"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"PodGroup",
		"metadata":{"name":"g","namespace":"default","uid":"1e345678-90ab-cdef-1234-567890abcdef","creationTimestamp":"2030-01-01T00:00:00Z"},
		"spec":{"minMember":8,"queue":"default","minResources":{"cpu":"8","memory":%q}},
		"status":{"phase":"Running","conditions":[{"type":"Scheduled","status":"True","lastTransitionTime":"2030-01-01T00:00:00Z"}]}}`, memory)
}

func TestOneObjectDoesNotFailAList(t *testing.T) {
	memories := []string{"1Gi", "1e9.5", "1e-999999999", "2Gi"}
	var items []string
	for _, memory := range memories {
		items = append(items, groupWith(memory))
	}
	decoded, err := DecodeCustom([]byte(`{"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"PodGroupList","metadata":{"continue":"more"},"items":[` + strings.Join(items, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	list := decoded.(*scheduling.PodGroupList)
	if len(list.Items) != len(memories) || list.Continue != "more" {
		t.Fatalf("the list is %+v", list)
	}
	for i, group := range list.Items {
		fault, sound := blame.Of(&group).In("spec.minResources.memory"), strings.HasSuffix(memories[i], "Gi")
		if (fault == nil) != sound || (!sound && !strings.Contains(fault.Error(), memories[i])) || group.Spec.MinResources.Cpu().Value() != 8 {
			t.Errorf("the group with %s is %+v, with the fault %v", memories[i], group.Spec, fault)
		}
	}
}

func BenchmarkDecodePodGroup(b *testing.B) {
	json, _ := runtime.SerializerInfoForMediaType(customCodecs.SupportedMediaTypes(), runtime.ContentTypeJSON)
	document := []byte(groupWith("1Gi"))
	for name, codecs := range map[string]runtime.NegotiatedSerializer{"lenient": customCodecs, "usual": customCodecs.NegotiatedSerializer} {
		b.Run(name, func(b *testing.B) {
			for decoder := codecs.DecoderToVersion(json.Serializer, nil); b.Loop(); {
				if _, err := runtime.Decode(decoder, document); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
