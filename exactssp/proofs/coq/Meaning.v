(** What the certificates claim. This is the only file that a reader has to trust. *)

From Coq Require Export List QArith Qabs.
Export ListNotations.

(** A model lists the actions of each state, and an action lists its outcomes.
    States are numbered from 0. A state without actions is a goal. *)

Record outcome := to { next : nat; probability : Q; cost : Q }.
Definition action := list outcome.
Definition model := list (list action).

Definition actions (m : model) (i : nat) : list action := nth i m [].
Definition is_goal (m : model) (i : nat) : bool := match actions m i with [] => true | _ => false end.

Definition expect (a : action) (f : outcome -> Q) : Q :=
  fold_right (fun o sum => probability o * f o + sum) 0 a.

Definition is_law (a : action) : Prop :=
  (forall o, In o a -> 0 < probability o) /\ expect a (fun _ => 1) == 1.
Definition is_model (m : model) : Prop := forall i a, In a (actions m i) -> is_law a.

(** A stationary deterministic policy gives the position of an action at each state.
    At a goal nothing happens: [taken] has no outcomes, so every expectation is 0. *)

Definition policy := nat -> nat.
Definition is_policy (m : model) (mu : policy) : Prop :=
  forall i, is_goal m i = false -> (mu i < length (actions m i))%nat.
Definition taken (m : model) (mu : policy) (i : nat) : action := nth (mu i) (actions m i) [].

(** J_k: the expected cost of the first k stages from state i. *)
Fixpoint J (m : model) (mu : policy) (i k : nat) : Q :=
  match k with
  | O => 0
  | S k => expect (taken m mu i) (fun o => cost o + J m mu (next o) k)
  end.

(** The probability of not having reached a goal after k stages from state i. *)
Fixpoint unfinished (m : model) (mu : policy) (i k : nat) : Q :=
  match k with
  | O => if is_goal m i then 0 else 1
  | S k => expect (taken m mu i) (fun o => unfinished m mu (next o) k)
  end.

Definition eventually (P : nat -> Prop) : Prop := exists K, forall k, (K <= k)%nat -> P k.
Definition tends_to (s : nat -> Q) (l : Q) : Prop :=
  forall eps, 0 < eps -> eventually (fun k => Qabs (s k - l) <= eps).
Definition tends_to_infinity (s : nat -> Q) : Prop := forall bound, eventually (fun k => bound <= s k).

Definition proper (m : model) (mu : policy) : Prop := forall i, tends_to (unfinished m mu i) 0.

(** Assumption 1.1, with [mu] as the proper policy of part (i). *)
Definition assumption_holds (m : model) (mu : policy) : Prop :=
  is_model m /\ is_policy m mu /\ proper m mu /\
  forall nu, is_policy m nu -> ~ proper m nu -> exists i, tends_to_infinity (J m nu i).

(** The policy [mu] is proper and has the values [v]. *)
Definition has_values (m : model) (mu : policy) (v : nat -> Q) : Prop :=
  is_model m /\ is_policy m mu /\ proper m mu /\ forall i, tends_to (J m mu i) (v i).

(** Moreover, no proper policy does better from any state. *)
Definition has_optimal_values (m : model) (mu : policy) (v : nat -> Q) : Prop :=
  has_values m mu v /\
  forall nu, is_policy m nu -> proper m nu ->
  forall i eps, 0 < eps -> eventually (fun k => v i - eps <= J m nu i k).
