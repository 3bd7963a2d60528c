package events

import "k8s.io/apimachinery/pkg/runtime/schema"

// TemplateSource says where a promised member's pod template can be read, since the log does not have it.
type TemplateSource struct {
	APIVersion string `json:"apiVersion"`
	Resource   string `json:"resource"`
	// Name is that of an object in the gang's namespace.
	Name string `json:"name"`
	// Path leads from the object to the template, in JSONPath.
	Path string `json:"path"`
	// PriorityClass is the one that the job gives a pod whose template names none.
	PriorityClass string `json:"priorityClass,omitempty"`
	// Digest changes when the template does.
	Digest string `json:"digest"`
}

// GroupVersionResource is that of the object.
func (s TemplateSource) GroupVersionResource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(s.APIVersion, "").GroupVersion().WithResource(s.Resource)
}

// LimitRange only tells when admission may come to answer otherwise.
type LimitRange struct {
	Object
	Digest string `json:"digest"`
}

// RuntimeClass does the same.
type RuntimeClass struct {
	Object
	Digest string `json:"digest"`
}

// Preview is what the API server has said, in dry runs, of a gang's promised members. The allocator's shell reports it.
type Preview struct {
	Group   Object          `json:"group"`
	Members []MemberPreview `json:"members,omitempty"`
}

// MemberPreview is the answer for one role.
type MemberPreview struct {
	Role string `json:"role"`
	// Source is the template that was asked about, and Defaults a digest of the LimitRanges and RuntimeClasses at that time.
	Source   TemplateSource `json:"source"`
	Defaults string         `json:"defaults,omitempty"`
	// Admitted is the pod as admission left it. It is nil if no dry run of this template has passed.
	Admitted *Template `json:"admitted,omitempty"`
	// Failed is set if the last dry run was refused or got no answer, and OverQuota too if a ResourceQuota refused it.
	Failed    bool `json:"failed,omitempty"`
	OverQuota bool `json:"overQuota,omitempty"`
	// Message is the API server's, if it refused the pod for anything but a lack of quota.
	Message string `json:"message,omitempty"`
}

// Of returns the answer for a role, or nil. The preview may be nil.
func (p *Preview) Of(role string) *MemberPreview {
	for i := 0; p != nil && i < len(p.Members); i++ {
		if p.Members[i].Role == role {
			return &p.Members[i]
		}
	}
	return nil
}

// Answers reports whether the preview, which may be nil, is of a template as it now stands.
func (p *Preview) Answers(template *Template) bool {
	member := p.Of(template.Role)
	return member != nil && member.Source == *template.Source
}

func (*LimitRange) Subject() string   { return "muster.watcher.limitrange" }
func (*RuntimeClass) Subject() string { return "muster.watcher.runtimeclass" }
func (*Preview) Subject() string      { return "muster.allocator.preview" }
