package snapshot

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// A load by key has reached a row's key, which the position must not show where the control file
// hides it. Mask_Key then seals it. Without one it is not stored, and the next run starts the load again.

// storable returns the load as the position may hold it.
func (s *Source) storable(l *load, table *change.Table) *load {
	if l.Through == nil || len(l.Key) == 0 || table == nil {
		return l
	}
	mapping := &s.plan.Mapping
	// Under a key, doubt costs nothing: a masked column may have been renamed.
	secret := mapping.MaskKey != "" && mapping.HidesAny(table.Owner, table.Name) ||
		slices.ContainsFunc(l.Key, func(name string) bool { return mapping.Hides(table.Owner, table.Name, name) })
	if !secret {
		return l
	}
	stored := *l
	if stored.Through, stored.Hidden = nil, true; mapping.MaskKey != "" {
		plain, _ := json.Marshal(l.Through) // bytes cannot fail
		// The nonce follows from the place, so that a position which has not moved stays the same.
		box := s.sealer()
		nonce := s.derive("nonce " + string(plain))[:box.NonceSize()]
		stored.Sealed = box.Seal(slices.Clip(nonce), nonce, plain, nil)
	}
	return &stored
}

// unseal is the reverse of storable.
func (s *Source) unseal(name string, l *load) {
	if !l.Hidden {
		return
	}
	box, sealed := s.sealer(), l.Sealed
	l.Through, l.Hidden, l.Sealed = new(place), false, nil
	if n := box.NonceSize(); len(sealed) > n {
		if plain, err := box.Open(nil, sealed[:n], sealed[n:], nil); err == nil && json.Unmarshal(plain, l.Through) == nil {
			return
		}
	}
	l.restart(name, "it goes by a masked or excluded key, which the position keeps only under an unchanged Mask_Key")
	l.Restarts-- // no change to the table has disturbed it
}

func (s *Source) sealer() cipher.AEAD {
	block, _ := aes.NewCipher(s.derive("key")) // it has a valid length
	box, _ := cipher.NewGCM(block)             // AES has the block size for it
	return box
}

// derive does not use Mask_Key itself, lest MASK_HASH of some value give the same bytes.
func (s *Source) derive(purpose string) []byte {
	key := sha256.Sum256([]byte("load position " + s.plan.Mapping.MaskKey))
	mac := hmac.New(sha256.New, key[:])
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}
