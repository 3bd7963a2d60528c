package gangcheck

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/jsonpath"
)

func (k check) field(ctx context.Context, c *cluster) error {
	client, name, err := c.resolve(k.Object)
	if err != nil {
		return err
	}
	var object runtime.Unstructured
	if name == "" {
		object, err = client.List(ctx, metav1.ListOptions{})
	} else {
		object, err = client.Get(ctx, name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	path := jsonpath.New("").AllowMissingKeys(true)
	if err := path.Parse("{" + k.Path + "}"); err != nil {
		return err
	}
	var got strings.Builder
	if err := path.Execute(&got, object.UnstructuredContent()); err != nil {
		return err
	}
	if k.Distinct != nil {
		if words := sets.New(strings.Fields(got.String())...); len(words) != *k.Distinct {
			return fmt.Errorf("%s %s is %q, want %d different words", k.Object, k.Path, &got, *k.Distinct)
		}
		if k.Matches == "" {
			return nil
		}
	}
	return match(k.Object+" "+k.Path, strings.TrimSuffix(got.String(), "\n"), k.Matches)
}

func (k check) group(ctx context.Context, c *cluster) error {
	const conditions = `range .status.conditions[?(@.status=="True")]}{.type}: {.message}{"\n"}{end`
	if k.Phase == "" && k.Says == "" {
		return errors.New("a check of a group needs a phase or what it says")
	}
	object := "podgroups.scheduling.volcano.sh/" + k.Group
	var fields []check
	if k.Phase != "" {
		fields = append(fields, check{Object: object, Path: ".status.phase", Matches: k.Phase})
	}
	if k.Says != "" {
		fields = append(fields, check{Object: object, Path: conditions, Matches: k.Says})
	}
	return verify(ctx, c, fields)
}

func (k check) events(ctx context.Context, c *cluster) error {
	list, err := c.kube.CoreV1().Events(c.namespace).List(ctx, metav1.ListOptions{FieldSelector: k.Events})
	if err != nil {
		return err
	}
	if k.Exist != nil && len(list.Items) != *k.Exist {
		return fmt.Errorf("events %s: exist %d, want %d", k.Events, len(list.Items), *k.Exist)
	}
	if len(list.Items) == 0 && (k.Exist == nil || k.Says != "") {
		return fmt.Errorf("events %s: there are none", k.Events)
	}
	if k.Says == "" {
		return nil
	}
	for _, event := range list.Items {
		if err = match("the message of an event with "+k.Events, event.Message, k.Says); err == nil {
			break
		}
	}
	return err
}

func match(what, got, pattern string) error {
	ok, err := regexp.MatchString("^(?s:"+pattern+")$", got)
	if err == nil && !ok {
		err = fmt.Errorf("%s is %q, want %q", what, got, pattern)
	}
	return err
}
