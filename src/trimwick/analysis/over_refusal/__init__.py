"""Why a version refuses fair questions."""
