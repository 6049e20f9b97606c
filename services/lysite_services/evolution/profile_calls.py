"""Both ends of the calls about profiles, which the evolution and aggregator services have alike."""

from collections.abc import Sequence
from typing import Any, ClassVar

import grpc

from lysite.evolution.source import Profile
from lysite.pipeline.stages import Aggregator, Evolution
from lysite.sequences.proteins import Proteins
from lysite_services.runtime import wire
from lysite_services.runtime.replicas import Replicas


class ProfileServicer:
    profiles_reply: ClassVar[type]
    count_reply: ClassVar[type]
    _stage: Evolution | Aggregator

    def FindProfiles(self, request: Any, context: grpc.ServicerContext) -> Any:
        reply = self.profiles_reply()
        wire.pack_profiles(self._stage.profiles(_sequences(request)), reply.profiles)
        return reply

    def CountNewSearches(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self.count_reply(searches=self._stage.count_new_searches(_sequences(request)))


class ProfileClient:
    profiles_request: ClassVar[type]
    count_request: ClassVar[type]
    _replicas: Replicas[Any]

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        proteins, request = Proteins.pack(sequences), self.profiles_request()
        wire.pack_proteins(proteins, request.proteins)
        reply: Any = self._replicas.call(lambda stub: stub.FindProfiles, request)
        return wire.unpack_profiles(reply.profiles, proteins)

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        request = self.count_request()
        wire.pack_proteins(Proteins.pack(sequences), request.proteins)
        reply: Any = self._replicas.call(lambda stub: stub.CountNewSearches, request)
        return int(reply.searches)


def _sequences(request: Any) -> list[str]:
    sequences = wire.unpack_proteins(request.proteins).sequences()
    wire.require(all(sequences), "a sequence is empty")
    return sequences
