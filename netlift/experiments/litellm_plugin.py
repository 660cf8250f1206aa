"""The callback for a LiteLLM proxy. It reads netlift.toml once, when the proxy starts."""

import asyncio
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

from netlift.core.errors import InputError
from netlift.experiments.gateway import open_experiments, route
from netlift.warehouse.location import home_path


class Router(CustomLogger):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._experiments = open_experiments(home_path())

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        if experiment := self._experiments.get(str(data.get("model"))):
            key = user_api_key_dict
            users = key.end_user_id or data.get("user"), key.user_id or key.user_email
            try:
                await asyncio.to_thread(route, experiment, data, *users)
            except InputError as error:
                raise HTTPException(400, str(error)) from None
        return data


router = Router()
