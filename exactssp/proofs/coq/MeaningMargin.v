(** What the claims margin, ending and repair say. Like Meaning.v, this file is trusted. *)

From ExactSSP Require Export Meaning.

(** A limit is a number, or [None] if there is no limit. *)
Definition is_below (x : Q) (limit : option Q) : Prop := match limit with Some y => x < y | None => True end.
Definition is_above (x : Q) (limit : option Q) : Prop := match limit with Some y => y < x | None => True end.

(** * Perturbed models, and the margin of Lemma 3.5

    The paper has one goal, and one probability for each successor. So all goals share the spot [size m],
    and the [chance] of a spot adds up the outcomes that lead there. *)

Definition spot (m : model) (i : nat) : nat := if is_goal m i then size m else i.
Definition chance (m : model) (a : action) (j : nat) : Q := expect a (fun o => if spot m (next o) =? j then 1 else 0).
Definition action_at (m : model) (i u : nat) : action := nth u (actions m i) [].

(** The second model has the states of the first, and a related action in the place of each of its actions. *)
Definition is_variant (related : action -> action -> Prop) (m other : model) : Prop :=
  is_model other /\ size other = size m /\ forall i, length (actions other i) = length (actions m i) /\
  forall u, (u < length (actions m i))%nat -> related (action_at m i u) (action_at other i u).

(** Expected costs and chances move by at most delta, and nothing impossible becomes possible: the sets B and A. *)
Definition is_near (m : model) (delta : Q) (a b : action) : Prop :=
  Qabs (expect b cost - expect a cost) <= delta /\
  forall j, Qabs (chance m b j - chance m a j) <= delta /\ (0 < chance m b j -> 0 < chance m a j).
Definition is_perturbed (m : model) (delta : Q) : model -> Prop := is_variant (is_near m delta) m.

(** Nothing possible can become impossible: (3.39). *)
Definition keeps_transitions (m : model) (delta : Q) : Prop := forall other, is_perturbed m delta other ->
  forall i u j, 0 < chance m (action_at m i u) j -> 0 < chance m (action_at other i u) j.

(** The conclusion of Lemma 3.5: each improper policy has a state from which it costs +∞ in all perturbed models. *)
Definition admissible (m : model) (delta : Q) : Prop :=
  keeps_transitions m delta /\ forall mu, is_policy m mu -> ~ proper m mu ->
  exists i, forall other, is_perturbed m delta other -> tends_to_infinity (J other mu i).

Definition has_margin (m : model) (delta0 lower upper : option Q) : Prop :=
  assumption_holds m /\ forall delta, 0 <= delta ->
  (keeps_transitions m delta <-> is_below delta delta0) /\
  (is_below delta lower -> admissible m delta) /\ (admissible m delta -> is_below delta upper).

(** * A discount as a chance to end

    Each action keeps its expected cost. It goes on as before with the chance d, and else leads to a goal. *)

Definition is_ending (m : model) (d : Q) (other : model) : Prop :=
  is_model m /\ 0 <= d < 1 /\ is_variant (fun a b => expect b cost == expect a cost /\
    forall j, chance m b j == d * chance m a j + (if size m =? j then 1 - d else 0)) m other.

(** * Repairs *)

(** The states that are left out lose their actions, and no action that is left leads to them. *)
Definition without (m : model) (left_out : nat -> bool) : model :=
  {| size := size m;
     listed i := if left_out i then [] else filter (forallb (fun o => negb (left_out (next o)))) (listed m i) |}.

Definition charge (c : Q) : action -> action := map (fun o => to (next o) (probability o) (cost o + c)).
Definition with_step_cost (m : model) (c : Q) : model := {| size := size m; listed i := map (charge c) (listed m i) |}.

Definition is_least_step_cost (m : model) (least : option Q) : Prop :=
  forall c, assumption_holds (with_step_cost m c) <-> is_above c least.

Definition is_optimal (m : model) (mu : policy) : Prop := exists v, has_values m 1 false mu v.

(** Below the limit there are optimal policies, and all are optimal without the step cost. Above it, none is. *)
Definition is_greatest_step_cost (m : model) (greatest : option Q) : Prop :=
  forall c, 0 < c -> let charged := with_step_cost m c in
  (is_below c greatest -> (exists mu, is_optimal charged mu) /\ forall mu, is_optimal charged mu -> is_optimal m mu) /\
  (forall limit mu, greatest = Some limit -> limit < c -> is_optimal charged mu -> ~ is_optimal m mu).

Definition has_best_value (m : model) (i : nat) (x : Q) : Prop :=
  (i < size m)%nat /\ exists mu, has_bounds_at m 1 false mu i x x.

(** The merged model meets the assumption, and each state that is kept has the value of its image plus its offset. *)
Definition has_merged (m : model) (left_out : nat -> bool) (merged : model) (image : nat -> nat) (offset : nat -> Q) : Prop :=
  assumption_holds merged /\ forall i, (i < size m)%nat -> left_out i = false ->
  exists x y, has_best_value m i x /\ has_best_value merged (image i) y /\ x == y + offset i.
