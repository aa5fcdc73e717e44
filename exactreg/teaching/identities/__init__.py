"""The general results. A formula that the product uses is asked of the product, never typed again."""

from exactreg.teaching.identities import fitting, inverse
from exactreg.teaching.identities.claims import IDENTITIES, Claim, Identity

__all__ = ["IDENTITIES", "Claim", "Identity", "fitting", "inverse"]
