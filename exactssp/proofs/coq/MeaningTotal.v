(** What the claim policy_total and its enclosure say. A reader has to trust this file, like Meaning.v. *)

From ExactSSP Require Export Meaning.

(** * The total cost of a policy that may never end

    The total is the lower limit of J_k, which may keep oscillating. *)

Definition again_and_again (P : nat -> Prop) : Prop := forall K, exists k, (K <= k)%nat /\ P k.

(** In the end the sequence stays above anything less than [lower], yet it keeps dipping to [upper] or nearly. *)
Definition lower_limit_between (s : nat -> Q) (lower upper : Q) : Prop :=
  at_least s lower /\ forall eps, 0 < eps -> again_and_again (fun k => s k <= upper + eps).

Inductive extent := plus_infinity | finite | minus_infinity.

(** At each state the total is infinite as [kind] says, or else lies between the bounds. *)
Definition has_total_bounds (m : model) (mu : policy) (kind : nat -> extent) (lower upper : nat -> Q) : Prop :=
  is_model m /\ is_policy m mu /\ forall i, (i < size m)%nat ->
  match kind i with
  | plus_infinity => tends_to_infinity (J m mu i)
  | finite => lower_limit_between (J m mu i) (lower i) (upper i)
  | minus_infinity => tends_to_infinity (fun k => - J m mu i k)
  end.
Definition has_totals (m : model) (mu : policy) (kind : nat -> extent) (v : nat -> Q) : Prop :=
  has_total_bounds m mu kind v v.
