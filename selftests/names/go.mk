# SPDX-License-Identifier: GPL-2.0-only
# Builds traceback.go in each flavour, as $(OUTPUT)/go*-FLAVOUR, with the compiler in GO.
GO_SOURCES := $(addprefix $(dir $(lastword $(MAKEFILE_LIST))),traceback.go with_c.go)
GO_FLAVOURS := plain stripped pie cgo

go_options_stripped := -ldflags='-s -w'
go_options_pie := -buildmode=pie -ldflags='-s -w'
go_options_cgo := -buildmode=pie -ldflags='-w -linkmode=external'
go_flavour = $(lastword $(subst -, ,$@))
go_has_c = $(filter cgo,$(go_flavour))

go_build = env -u GOROOT -u CFLAGS -u LDFLAGS GOCACHE=$(NMT_CACHE)/go-build GOTOOLCHAIN=local \
	CC=gcc CGO_ENABLED=$(if $(go_has_c),1,0) $(GO) build $(go_options_$(go_flavour)) -o $@ \
	$(if $(go_has_c),$(GO_SOURCES),$(firstword $(GO_SOURCES))) && touch $@
